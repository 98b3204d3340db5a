version: 2

models:
  - name: sound_harvests
    config:
      meta: {owner: quality}
  - name: payouts
    config:
      meta: {owner: treasury}
