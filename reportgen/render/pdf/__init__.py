"""PDF/A-3 files: WeasyPrint lays out what people read, and long tables are drawn onto pages that it leaves for them."""
