import torch

from vidgram.training.adam import Adam


def test_it_takes_torchs_steps_and_goes_on_from_torchs_state():
    torch.manual_seed(0)
    theirs = [torch.randn(shape) for shape in [(3, 4), (5,), (2,)]]
    ours = [weights.clone() for weights in theirs]
    reference, adam = torch.optim.Adam(theirs, 0.1, (0.75, 0.9), fused=True), Adam(ours, 0.1, (0.75, 0.9))
    for step in range(6):
        reference.zero_grad()
        adam.zero_grad()
        # The first has a gradient only now and then.
        for at in range(1 - step % 2, 3):
            theirs[at].grad = torch.randn_like(theirs[at])
            ours[at].grad = theirs[at].grad.clone()
        reference.grad_scale = torch.tensor(1.0 + step)
        reference.param_groups[0]["lr"] = 0.1 / (1 + step)
        adam.rate.fill_(0.1 / (1 + step))
        reference.step()
        adam.step(reference.grad_scale)
        assert all(map(torch.equal, ours, theirs))
        if step == 2:
            adam = Adam(ours, 0.1, (0.75, 0.9))
            adam.load_state_dict(reference.state_dict())
    torch.testing.assert_close(adam.state_dict()["state"], reference.state_dict()["state"], rtol=0, atol=0)
