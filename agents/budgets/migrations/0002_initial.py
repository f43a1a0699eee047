import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("budgets", "0001_initial"),
        ("issues", "0001_initial"),
        ("org", "0001_initial"),
        ("planning", "0001_initial"),
        ("runs", "0001_initial"),
        ("staff", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="costevent",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT, related_name="costs", to="staff.agent"
            ),
        ),
        migrations.AddField(
            model_name="costevent",
            name="company",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="org.company",
                verbose_name="company",
            ),
        ),
        migrations.AddField(
            model_name="costevent",
            name="goal",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="planning.goal",
            ),
        ),
        migrations.AddField(
            model_name="costevent",
            name="issue",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="costs",
                to="issues.issue",
            ),
        ),
        migrations.AddField(
            model_name="costevent",
            name="project",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="planning.project",
            ),
        ),
        migrations.AddField(
            model_name="costevent",
            name="run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="costs",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="limit",
            name="company",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="org.company",
                verbose_name="company",
            ),
        ),
    ]
