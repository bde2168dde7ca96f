-- One row per table of this database that has a `study` column, including the user's own tables.
select database_name, table_name
from duckdb_columns()
where column_name = 'study' and schema_name = 'main' and database_name = current_database()
