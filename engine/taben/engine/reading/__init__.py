"""Reading a page: its layout, its damage, and what each character is."""
