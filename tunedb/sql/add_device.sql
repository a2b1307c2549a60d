INSERT INTO devices (backend, name, compute_units, driver, architecture)
VALUES (:backend, :name, :compute_units, :driver, :architecture)
ON CONFLICT DO UPDATE SET id = id
RETURNING id
