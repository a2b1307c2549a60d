SELECT id, backend, name, compute_units, driver, architecture
FROM devices
ORDER BY backend, name, compute_units, driver
