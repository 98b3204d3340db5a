x-names:
  warehouse: &warehouse snowflake://waterworks
  into-receivables: &into-receivables
    source_system: *warehouse
    source_entity: finance.invoices
    target_system: *warehouse
    target_entity: finance.receivables
    version: "3"
    owner: billing-analytics
    criticality: high

mappings:
  - <<: *into-receivables
    source_field: invoice_id
    target_field: invoice_id
    transformation: identity
  - <<: *into-receivables
    source_field: amount_cents
    target_field: amount_cents
    transformation: transformation
    rule: invoiced less paid
    documentation_url: https://wiki.example.com/finance/receivables
  - <<: *into-receivables
    source_system: postgres://billing-db:5432
    source_entity: billing.public.payments
    source_field: amount_cents
    target_field: amount_cents
    transformation: transformation
    rule: invoiced less paid
  # The job takes days_late from invoice_id, so this disagrees both ways.
  - <<: *into-receivables
    source_field: due_on
    target_field: days_late
    transformation: transformation
    rule: today - due_on
  - source_system: *warehouse
    source_entity: finance.invoices
    source_field: amount_cents
    target_system: sftp://bank
    target_entity: /inbound/direct_debits.xml
    target_field: amount_cents
    transformation: identity
    version: "1.10"
    owner: treasury
    criticality: critical
  - source_system: file
    source_entity: /shared/finance/tariffs_legacy.xlsx
    source_field: price
    target_system: *warehouse
    target_entity: raw.tariffs
    target_field: price_cents
    transformation: transformation
    rule: price * 100
    version: "1"
    active: no

contracts:
  - system: kafka://broker:9092
    entity: billing.reminders
    kind: event
    version: "2.1"
    producer: publish.reminders
    owner: billing-analytics
    fields: [invoice_id, customer_id, email, amount_cents]
    documentation_url: https://wiki.example.com/contracts/billing-reminders
    consumers:
      - system: https://mailer.example.com
        entity: Reminder letters
        kind: external_system
        fields: [email, amount_cents]
        criticality: critical
        owner: customer-care
      - system: redis://portal
        entity: balance cache
        kind: api
        fields: [customer_id, amount_cents]
        criticality: high
        owner: platform
      - system: superset://bi
        entity: Reminders sent
        kind: dashboard
        fields: [invoice_id]
        criticality: low

metrics:
  - entity: net_revenue
    version: "4"
    definition: sum(invoices.amount_cents) / 100
    criticality: critical
    owner: billing-analytics
    sources:
      - {system: *warehouse, entity: finance.invoices, field: amount_cents}
