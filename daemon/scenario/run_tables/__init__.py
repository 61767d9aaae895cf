"""Tables of runs that were made elsewhere, as `paretune import` reads them."""
