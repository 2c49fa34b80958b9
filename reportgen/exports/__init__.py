"""From bytes to records that know their file and row. Nothing here knows a vendor."""
