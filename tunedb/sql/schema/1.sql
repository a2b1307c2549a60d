-- Format 1. A later format is a further file here that alters this one; this one never changes.
PRAGMA application_id = 0x616B7363; -- "aksc"

CREATE TABLE devices (
  id            INTEGER PRIMARY KEY,
  backend       TEXT NOT NULL,
  name          TEXT NOT NULL,
  compute_units INTEGER NOT NULL,
  driver        TEXT NOT NULL,
  architecture  TEXT NOT NULL,
  UNIQUE (backend, name, compute_units, driver)
) STRICT;

CREATE TABLE runs (
  id      INTEGER PRIMARY KEY,
  device  INTEGER NOT NULL REFERENCES devices,
  started TEXT NOT NULL, -- UTC, ISO 8601, so that later sorts later
  version TEXT NOT NULL, -- of akscan
  UNIQUE (device, started),
  CONSTRAINT "started is in UTC, as in 2030-01-31T12:00:00.000000Z"
    CHECK (started GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]T*Z')
) STRICT;

CREATE TABLE problems (
  id           INTEGER PRIMARY KEY,
  operation    TEXT NOT NULL,
  layout       TEXT NOT NULL,
  src          TEXT NOT NULL,
  acc          TEXT NOT NULL,
  dst          TEXT NOT NULL,
  op           TEXT NOT NULL,
  features     TEXT NOT NULL,
  width        INTEGER NOT NULL CHECK (width >= 0),
  length_class INTEGER NOT NULL CHECK (length_class BETWEEN 0 AND 64),
  slices_class INTEGER NOT NULL CHECK (slices_class BETWEEN 0 AND 64),
  UNIQUE (operation, layout, src, acc, dst, op, features, length_class, slices_class),
  CONSTRAINT "operation and layout are lower-case words"
    CHECK (operation || layout NOT GLOB '*[^a-z_]*')
) STRICT;

CREATE TABLE measurements (
  id          INTEGER PRIMARY KEY,
  run         INTEGER NOT NULL REFERENCES runs,
  problem     INTEGER NOT NULL REFERENCES problems,
  stage       TEXT NOT NULL, -- search, or final: timed in turns with the other finalists
  algorithm   TEXT NOT NULL,
  source_hash TEXT NOT NULL, -- of the kernel text and its launches
  bytes       INTEGER NOT NULL CHECK (bytes >= 0), -- read plus written by one call
  status      TEXT NOT NULL, -- ok, or the kind of failure
  reason      TEXT,
  seconds     REAL CHECK (seconds BETWEEN 1e-12 AND 1e9), -- of one call
  samples     INTEGER NOT NULL CHECK (samples >= 0),
  UNIQUE (problem, run, stage, algorithm),
  CONSTRAINT "stage and status are lower-case words" CHECK (stage || status NOT GLOB '*[^a-z_]*'),
  CONSTRAINT "seconds go with the status ok, and only with it"
    CHECK ((status = 'ok') = (seconds IS NOT NULL))
) STRICT;

-- The latest verdict on a problem on a device. Its times were taken together.
CREATE TABLE tunings (
  id                INTEGER PRIMARY KEY,
  device            INTEGER NOT NULL REFERENCES devices,
  problem           INTEGER NOT NULL REFERENCES problems,
  run               INTEGER NOT NULL REFERENCES runs,
  label             TEXT NOT NULL, -- the problem, for people
  call              TEXT NOT NULL CHECK (json_valid(call)), -- as in a workload file
  bytes             INTEGER NOT NULL CHECK (bytes >= 0),
  copy_seconds      REAL CHECK (copy_seconds BETWEEN 1e-12 AND 1e9),
  default_algorithm TEXT NOT NULL,
  default_seconds   REAL CHECK (default_seconds BETWEEN 1e-12 AND 1e9),
  UNIQUE (device, problem)
) STRICT;

-- Each variant's best settings. Place 1 is the winner.
CREATE TABLE choices (
  tuning       INTEGER NOT NULL REFERENCES tunings ON DELETE CASCADE,
  place        INTEGER NOT NULL CHECK (place >= 1),
  algorithm    TEXT NOT NULL CHECK (length(algorithm) BETWEEN 1 AND 1000),
  variant_hash TEXT NOT NULL, -- of an outside variant's file; empty for a built-in one
  source_hash  TEXT NOT NULL,
  reproducible INTEGER NOT NULL CHECK (reproducible IN (0, 1)),
  seconds      REAL NOT NULL CHECK (seconds BETWEEN 1e-12 AND 1e9),
  PRIMARY KEY (tuning, place)
) STRICT;

CREATE VIEW winners AS
SELECT devices.name AS device, backend, label, algorithm, seconds,
       bytes / seconds / 1e9 AS gbps,
       copy_seconds / seconds AS of_copy,
       default_seconds / seconds AS gain
FROM tunings
JOIN devices ON devices.id = tunings.device
JOIN choices ON choices.tuning = tunings.id AND place = 1;
