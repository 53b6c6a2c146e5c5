import { testSeeds } from './play';
import { icebergRecipe } from './recipes';

testSeeds(icebergRecipe);
