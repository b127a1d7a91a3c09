"""The translation catalogues under locale/: finding the text, keeping them current, checking and compiling them."""
