from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0001_initial"),
        ("issues", "0005_interrupted"),
    ]

    operations = [
        migrations.AddField(
            model_name="limit",
            name="given_by_agent_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="limit",
            name="sub_tasks",
            field=models.ManyToManyField(related_name="covering_limits", to="issues.issue"),
        ),
    ]
