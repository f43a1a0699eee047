from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("wakes", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="wake",
            name="runs_alone",
            field=models.BooleanField(default=False),
        ),
    ]
