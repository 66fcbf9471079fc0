INPUT(-lringsim-cudart)
