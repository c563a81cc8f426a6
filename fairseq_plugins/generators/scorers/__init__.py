"""Every kind of model as a `reranking.scorers.Scorer`. `registry.load_scorer` opens any."""
