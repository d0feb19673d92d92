"""Pictures that leave Taben."""
