import torch

from winnow.models.adam import Adam


def test_its_steps_are_those_of_torchs_adamw():
    ours, theirs = (torch.tensor([1.0, -2.0, 0.5], requires_grad=True) for _ in range(2))
    adam, reference = Adam([ours], decay=0.3), torch.optim.AdamW([theirs], 0.1, weight_decay=0.3)
    for _ in range(20):
        adam.step(torch.autograd.grad((ours**4).sum(), [ours]), rate=0.1)
        reference.zero_grad()
        (theirs**4).sum().backward()
        reference.step()
    torch.testing.assert_close(ours, theirs)
