"""Maps a provider's groups to roles: `GROUP=ROLE` in every company, `GROUP=PREFIX:ROLE` in one."""

from collections.abc import Collection, Iterator
from uuid import UUID

from django.conf import settings

from companies.activity import audit
from companies.base.writes import writing
from companies.org.actor import SYSTEM, Role
from companies.org.models import Company, Member, User


def _rules() -> Iterator[tuple[str, UUID, str]]:
    companies = dict(Company.objects.values_list("issue_prefix", "pk"))
    for group, prefix, role in settings.OIDC_ROLES:
        yield from ((group, pk, role) for own, pk in companies.items() if prefix in ("", own))


def roles_for(groups: Collection[str]) -> dict[UUID, str]:
    """In each company, the highest role that these groups give."""
    by_rank = sorted(_rules(), key=lambda rule: Role.values.index(rule[2]), reverse=True)
    return {company_id: role for group, company_id, role in by_rank if group in groups}


def memberships_follow(user: User, roles: dict[UUID, str]) -> None:
    """In the companies that the rules cover, the provider's word is final. A last owner stays."""
    for company_id in {company_id for _group, company_id, _role in _rules()}:
        with writing(company_id):
            members = Member.objects.filter(company_id=company_id)
            member, role = members.filter(user=user).first(), roles.get(company_id)
            has_other_owner = members.filter(role=Role.OWNER).exclude(user=user).exists()
            if member is None:
                if role:
                    member = members.create(company_id=company_id, user=user, role=role)
                    audit.record(SYSTEM, "member.joined", member, role=role)
            elif role != member.role and (member.role != Role.OWNER or has_other_owner):
                if role:
                    audit.record_change(SYSTEM, "member.updated", member, member.change(role=role))
                else:
                    audit.record(SYSTEM, "member.removed", member)
                    member.delete()
