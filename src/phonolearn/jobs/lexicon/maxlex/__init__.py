"""MaxLex (O'Hara 2017): underlying forms learned together with MaxEnt weights."""
