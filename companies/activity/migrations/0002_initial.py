import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("activity", "0001_initial"),
        ("org", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="activity",
            name="company",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="org.company",
                verbose_name="company",
            ),
        ),
        migrations.AddIndex(
            model_name="liveevent",
            index=models.Index(fields=["company_id", "id"], name="activity_li_company_308973_idx"),
        ),
        migrations.AddIndex(
            model_name="activity",
            index=models.Index(
                fields=["company", "-created_at"], name="activity_ac_company_8b237b_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="activity",
            index=models.Index(
                fields=["entity_id", "-created_at"], name="activity_ac_entity__15312e_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="activity",
            index=models.Index(
                condition=models.Q(("agent_id__isnull", False)),
                fields=["agent_id", "-created_at"],
                name="activity_by_agent",
            ),
        ),
    ]
