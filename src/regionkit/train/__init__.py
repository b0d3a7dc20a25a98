"""``train``: teach the network of ``objects`` from labelled images.

The bundled model for nuclei comes from the same steps, by ``training/train_nuclei_model.py``.

Read in this order:

- ``method``: the public function.
- ``labelled``: checks the images and their masks, and keeps some back.
- ``targets``: the maps that the network should draw.
- ``lessons``: an image and its targets, from which crops are cut at any angle and zoom.
- ``examples``: varies a crop's light, colour and noise, and gives its loss.
- ``fitting``: the training run.
- ``scoring``: the score, and the settings that give the best one.
"""
