"""The team journal on PostgreSQL, and its local mirror. Only `access` is safe to import without psycopg."""
