UPDATE OR IGNORE tunings SET problem = @problem WHERE call = :call
