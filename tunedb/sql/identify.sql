SELECT application_id, user_version, page_count * page_size AS bytes,
       (SELECT count(*) FROM sqlite_schema) AS objects
FROM pragma_application_id, pragma_user_version, pragma_page_count, pragma_page_size
