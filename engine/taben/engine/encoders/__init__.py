"""The IDS and glyph encoders, trained together with a contrastive loss."""
