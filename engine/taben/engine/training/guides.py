"""Guide glyphs for a training batch, as users will give them."""

from __future__ import annotations

import torch
from torch import Tensor

from taben.engine.networks.guidance import GuideKind
from taben.engine.training.pack import UNKNOWN_HAND
from taben.engine.training.synthesis import Synthesis


class GuideSource:
    def __init__(self, synthesis: Synthesis) -> None:
        self._synthesis, pack = synthesis, synthesis.pack
        pairs, self._pair = torch.unique(
            synthesis.hand * len(pack.characters) + synthesis.character, return_inverse=True
        )
        self._instances = synthesis.glyphs_by(self._pair, len(pairs))
        self._one_hand = torch.tensor([not hand.endswith(UNKNOWN_HAND) for hand in pack.hands.tolist()])

    def draw(self, glyphs: Tensor, guided: Tensor) -> tuple[Tensor, Tensor]:
        """Guides (n, 1, size, size) and their kinds (n,), blank where not `guided` (n,)."""
        synthesis, device, n = self._synthesis, self._synthesis.device, len(glyphs)
        character = synthesis.character[glyphs]

        # Mostly the bundled fonts, Noto Serif first; at times any other, since users may choose their own.
        fonts = torch.from_numpy(synthesis.pack.hand_is_font).nonzero()[:, 0]
        font = torch.where(torch.rand(n) < 0.85, (torch.rand(n) < 0.25).long(), fonts[torch.randint(len(fonts), (n,))])
        font = font.where(font != synthesis.hand[glyphs], (font == 0).long())
        guide, found = synthesis.font_guides(character, font)
        guide = torch.where(found.view(-1, 1, 1, 1), guide, synthesis.font_guides(character, torch.ones_like(font))[0])
        kind = torch.full((n,), GuideKind.FONT)

        # A font's glyph, distorted anew, stands in for a second carving now and then.
        other = self._instances(self._pair[glyphs])
        likely = torch.where(
            synthesis.is_font[glyphs], 0.06, 0.65 * (other != glyphs) * self._one_hand[synthesis.hand[glyphs]]
        )
        if (same_hand := (other >= 0) & (torch.rand(n) < likely)).any():
            guide[same_hand.to(device)] = synthesis.rub(other[same_hand])[0].clamp(0, 1)
            kind[same_hand] = GuideKind.SAME_HAND

        kind = kind.where(guided, GuideKind.NONE).to(device)
        return guide * guided.to(device).view(-1, 1, 1, 1), kind
