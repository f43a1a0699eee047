from django.db import migrations

CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE issues_trigrams USING fts5"
        "(text, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1')",
        "CREATE VIRTUAL TABLE issues_trigrams_terms USING fts5vocab(issues_trigrams, instance)",
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        "CREATE INDEX issues_trigrams ON issues_searchentry USING gin (text gin_trgm_ops)",
    ],
}
DROP = {
    "sqlite": ["DROP TABLE issues_trigrams_terms", "DROP TABLE issues_trigrams"],
    "postgresql": ["DROP INDEX issues_trigrams"],
}


def create(apps, editor):
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps, editor):
    for statement in DROP[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("issues", "0002_links")]
    operations = [migrations.RunPython(create, drop)]
