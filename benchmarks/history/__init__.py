"""How often a trace against history names a planted fault, and how often it cries wolf."""
