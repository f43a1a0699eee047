import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("approvals", "0001_initial"),
        ("budgets", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="approval",
            name="limit",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="budgets.limit",
            ),
        ),
    ]
