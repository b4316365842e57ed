# The data set's own train, dev and test items. All choices are made on dev.
name: fixed
validation_share: 0.2  # of train, where there are no dev items
train_on_dev: false    # true trains the final model on dev too, once the choices are made
