AUDIT (name fine_is_capped, blocking false);

SELECT * FROM @this_model WHERE fine > @most
