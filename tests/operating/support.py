from prometheus_client.parser import text_string_to_metric_families


class Samples(list):
    """A scrape, as Prometheus's own parser reads it."""

    def __init__(self, text):
        families = text_string_to_metric_families(text)
        super().__init__(sample for family in families for sample in family.samples)

    def named(self, name, **labels):
        return [s for s in self if s.name == name and labels.items() <= s.labels.items()]

    def total(self, name, **labels):
        return sum(sample.value for sample in self.named(name, **labels))

    def one(self, name, **labels):
        [sample] = self.named(name, **labels)
        return sample.value

    def by(self, name, label, **labels):
        return {sample.labels[label]: sample.value for sample in self.named(name, **labels)}
