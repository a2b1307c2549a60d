-- `bytes` is the least size of a whole file. If someone has turned WAL on, pages may lie in the log.
SELECT application_id, user_version, iif(journal_mode = 'wal', 0, page_count * page_size) AS bytes,
       (SELECT count(*) FROM sqlite_schema) AS objects
FROM pragma_application_id, pragma_user_version, pragma_page_count, pragma_page_size,
     pragma_journal_mode
