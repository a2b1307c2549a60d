-- Format 2 tells how sure a verdict is. All of these are NULL in a tuning from format 1.
-- The library reads a file of any format as it is, so lookup.sql must not use them.

-- The separate times that the default was timed beside its rivals; 0 if the verdict is not settled.
ALTER TABLE tunings ADD COLUMN visits INTEGER CHECK (visits >= 0);

-- The range of a confirmed winner's gain.
ALTER TABLE tunings ADD COLUMN gain_low REAL CHECK (gain_low BETWEEN 1e-9 AND 1e9);
ALTER TABLE tunings ADD COLUMN gain_high REAL CHECK (gain_high BETWEEN 1e-9 AND 1e9);

-- A hash of the winner and of the templates with which it was measured.
ALTER TABLE tunings ADD COLUMN seal TEXT;
