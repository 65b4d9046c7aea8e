"""`--engine stock`: unmodified pycocotools, motmetrics and KWANT score the whole job."""
