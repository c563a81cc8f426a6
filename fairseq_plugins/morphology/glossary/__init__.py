"""A glossary whose terms inflect: reading it, finding its terms, and their forms."""
