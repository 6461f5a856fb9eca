"""The Models page: training, validation, cards and adoption."""
