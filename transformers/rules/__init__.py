"""Rule files in the format of ts-transforms, and the xLucene queries that select their records."""
