"""The team journal on PostgreSQL, and its local mirror. Only `access` and `errors` import without psycopg."""
