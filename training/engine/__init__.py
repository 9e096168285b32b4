"""What every stage trains with: the loop, the optimiser, the losses and the hardware."""
