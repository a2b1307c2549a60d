INSERT INTO runs (device, started, version) VALUES (@device, :started, :version)
ON CONFLICT DO NOTHING
