from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("notices", "0002_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="alert",
            name="is_dismissed",
            field=models.BooleanField(default=False),
        ),
    ]
