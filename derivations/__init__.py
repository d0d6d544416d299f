"""The built-in cases. This file lets an editable install find the folder."""
