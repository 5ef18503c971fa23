"""Names, types, inputs, rules, diagnostics, the graph and the document: data that knows no engine."""
