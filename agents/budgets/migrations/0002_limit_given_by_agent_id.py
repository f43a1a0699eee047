from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="limit",
            name="given_by_agent_id",
            field=models.UUIDField(null=True),
        ),
    ]
