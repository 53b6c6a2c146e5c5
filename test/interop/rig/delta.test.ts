import { testSeeds } from './play';
import { deltaRecipe } from './recipes';

testSeeds(deltaRecipe);
