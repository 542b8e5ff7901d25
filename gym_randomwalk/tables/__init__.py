"""Problems that are tables: any model, grids drawn in text, and two from the textbook."""
