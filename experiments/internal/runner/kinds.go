package runner

// Each of these registers its values of model.type.
import ()
