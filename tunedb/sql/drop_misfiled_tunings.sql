DELETE FROM tunings WHERE call = :call AND problem <> @problem
