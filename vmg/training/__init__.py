"""One trainer for every model. A model supplies its data and its losses."""
