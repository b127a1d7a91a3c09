"""The mapping editor: the page on which a cookbook step is drawn and edited."""
