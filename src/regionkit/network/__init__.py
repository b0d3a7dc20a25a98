"""The one convolutional network, for running and for training.

It is a U-Net (Ronneberger, Fischer and Brox 2015) of depthwise-separable residual blocks (Howard et
al. 2017). Each level halves the resolution and has a width of its own. A method supplies the
inputs, and for training the examples and the loss.

Read in this order:

weights.py    ``Network``: the architecture, its weights and their file
forward.py    from inputs to outputs
backward.py   from the slope of a loss to the gradient of the weights
optimiser.py  from gradients to better weights
training.py   the loop over batches
logistic.py   from outputs to probabilities
layers.py     the arithmetic of each layer, forwards and backwards
"""
